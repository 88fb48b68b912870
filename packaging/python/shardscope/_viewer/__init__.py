"""Asks the viewer, the `shardscope` program, about live objects and files. Every judgement and figure is its own."""
