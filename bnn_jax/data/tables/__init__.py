"""Users' own files, as they are really saved. docs/tables.md gives the rules."""
