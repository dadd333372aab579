"""The facts of Stan's syntax that the parser and the printer share."""

# Program's fields, in the order that the blocks must have. The keyword is the name with spaces.
BLOCKS = (
    "functions",
    "data",
    "transformed_data",
    "parameters",
    "transformed_parameters",
    "model",
    "generated_quantities",
)

# Precedence, loosest first. The conditional and the powers group to the right, the rest to the left.
CONDITIONAL, OR, AND, EQUALITY, COMPARISON, SUM, PRODUCT, LEFT_DIVISION, PREFIX, POWER, TRANSPOSE, ATOM = (
    range(12)
)

BINARY_PRECEDENCE = {
    operator: precedence
    for precedence, operators in {
        OR: "||",
        AND: "&&",
        EQUALITY: "== !=",
        COMPARISON: "< <= > >=",
        SUM: "+ -",
        PRODUCT: "* / % .* ./",
        LEFT_DIVISION: "\\ %/%",
        POWER: "^ .^",
    }.items()
    for operator in operators.split()
}

# A function whose name ends in one of these takes a bar after its first argument.
PROBABILITY_SUFFIXES = ("_lpdf", "_lupdf", "_lpmf", "_lupmf", "_cdf", "_lcdf", "_lccdf")
