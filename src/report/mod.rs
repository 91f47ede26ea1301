//! Results as text, tables, charts and pages. Nothing here touches a file.
