"""Users' own files, as they are really saved. docs/command-line.md gives the rules.

`formats` turns a file into a `Sheet` of cells. `view` and `link_table` say what its columns are.
"""
