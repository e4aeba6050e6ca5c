"""Tables of what each library's calls mean. A new library is one new table."""
