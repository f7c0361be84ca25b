"""The formats that people keep levels in, each read as a stream of `Level`s."""
