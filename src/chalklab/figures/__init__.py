"""Charts described as plain data, and the one place that draws them.

Describing: `chart` has the classes, `plane` traces regions, and `standard` and `runs` use both.
Drawing: `frame` works out what stands around a chart's data, `axes` and `ticks` set that up on
matplotlib's Axes, and `artists` adds the layers. `drawing` makes a whole picture from these, and
`boundary` uses them on a user's own Axes.
"""
