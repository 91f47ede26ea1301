//! The command line: files, the terminal, signals and exit statuses.
