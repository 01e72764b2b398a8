# @package _global_
# A contract's jurisdiction, from the words around each name in it.
defaults:
  - override /data: kleister
  - override /model: mentions
