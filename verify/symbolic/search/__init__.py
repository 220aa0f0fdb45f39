"""The untrusted search for refutations. No part of it knows a particular theorem."""
