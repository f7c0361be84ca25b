"""JSON, YAML, XML and Tiled maps: trees of objects, lists and plain values."""
