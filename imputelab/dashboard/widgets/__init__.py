"""Controls, figures and sentences that several pages use."""
