"""Inequalities in one real variable, by signs of derivatives. sympy and floats propose; the kernel checks."""
