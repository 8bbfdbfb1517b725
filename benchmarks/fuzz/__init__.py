"""Feeds damaged inputs to kernlark's own parsers. Each must take or clearly refuse them."""
