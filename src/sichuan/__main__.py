"""`python -m sichuan`."""

from sichuan.cli import main

if __name__ == "__main__":
    main()
