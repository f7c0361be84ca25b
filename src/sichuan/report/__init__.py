"""What people look at: terminal, SVG, HTML and CI formats."""
