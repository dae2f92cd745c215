"""The places that a bundle can be published to. Each first stages it privately, and can safely be asked again."""
