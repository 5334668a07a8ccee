"""Annotation files of every form, read as timelines.

`read` is the way in. A table becomes text cells in `rows`, gets its columns and unit in `layout`,
and becomes spans in `table`. The reader of a tool's file only lists its spans as an `Export`,
which `table` then checks alike. `resolve` makes timelines, and `fit` holds them against videos.
"""
