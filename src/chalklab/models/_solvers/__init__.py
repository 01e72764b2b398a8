"""The numerics behind the methods: what makes a fit accurate and quick, not what it means."""
