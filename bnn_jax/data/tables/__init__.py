"""Users' own files, as they are really saved. docs/command-line.md gives the rules."""
