"""Stages and commands: config in, files out."""
