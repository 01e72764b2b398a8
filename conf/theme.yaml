# The look of the pipeline's figures. A change redraws them, and trains nothing.
font: DejaVu Sans  # any installed font; DejaVu Serif and STIXGeneral are always there
size: 14  # points, on a picture 6.4 inches wide
# Classes and series take these in turn. They stay distinct under common colour blindness.
colours: ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B4C9A"]
