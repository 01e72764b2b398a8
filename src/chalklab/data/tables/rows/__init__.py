"""Which of a file's rows are data: `header` and `layout` go by place, `totals` by the numbers."""
