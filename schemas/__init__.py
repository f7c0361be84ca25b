"""Everything that crosses a boundary: boards, results, rules, errors."""
