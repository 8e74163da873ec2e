"""Results as a terminal table, JUnit, Markdown, HTML and a diff."""
