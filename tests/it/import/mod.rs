//! Real definitions: `import`, `group.from` and `lint`.
