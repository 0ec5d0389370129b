"""The Threads map and the Data map: where cells lie, how they are coloured, and how they are drawn."""
