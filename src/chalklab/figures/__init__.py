"""Charts described as plain data, and the one place that draws them.

Describing: `chart` has the classes, `plane` traces regions, and `standard` and `runs` use both.
Drawing: `drawing` arranges `panels` (or a `heatmap`), which place the shapes of `layers` by their
`scales`, on a `canvas`. `boundary` alone draws on matplotlib's own axes.
"""
