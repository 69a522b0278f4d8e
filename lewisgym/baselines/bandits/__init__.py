"""The regret agents: one descent of a tree (`descent`), step by step (`agent`) or fused (`trainer`)."""
