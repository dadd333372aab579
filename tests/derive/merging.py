"""Many small programs as one, so that a single C++ compile serves them all."""

from dataclasses import replace

from workflow import language as stan

BLOCKS = ["functions", "data", "transformed_data", "parameters", "transformed_parameters", "model"]


def merged(cases):
    """The text and data. Every name in the case under the key `p` is prefixed with `p`."""
    programs = [_prefixed(stan.parse(case.code), prefix) for prefix, case in cases.items()]
    blocks = {name: tuple(each for program in programs for each in getattr(program, name)) for name in BLOCKS}
    data = {prefix + name: value for prefix, case in cases.items() for name, value in case.data.items()}
    return stan.to_stan(stan.Program(**blocks)), data


def part_of(values, prefix):
    return {name.replace(prefix, ""): each for name, each in values.items() if prefix in name}


def _prefixed(program, prefix):
    defined = {each.name for each in program.functions}
    own = defined | {name.replace("_lp", "_lup") for name in defined}
    own |= {name.rpartition("_lp")[0] for name in defined}

    def rename(node):
        match node:
            case stan.Name() | stan.Declare() | stan.Argument() | stan.Function():
                return replace(node, name=prefix + node.name)
            case stan.For() | stan.ForEach():
                return replace(node, variable=prefix + node.variable)
            case stan.Call(name) if name in own:
                return replace(node, name=prefix + name)
            case stan.Tilde(_, family) if family in own:
                return replace(node, family=prefix + family)
        return node

    return stan.rewrite(program, rename)
