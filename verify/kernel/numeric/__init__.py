"""A proved theorem at given arrays. docs/certify.md gives the fields of the certificate."""

from verify.kernel.numeric.instance import check_instance

CHECKERS = {"instance": check_instance}
