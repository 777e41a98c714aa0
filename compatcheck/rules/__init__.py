"""Pure functions of a Situation, and the engine that orders them."""
