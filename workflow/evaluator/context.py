"""What the compilation of an expression or statement into a closure needs to know."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from workflow.evaluator.lanes import Lanes, Variable
from workflow.evaluator.values import Array
from workflow.language import Call, Conditional, Expr, Function, Index, Name, Program, children, walk

type UserFunction = Callable[[Lanes, Sequence[Variable]], Array]


@dataclass(frozen=True)
class Context:
    """The scope of one block or one specialization of a user function.

    Attributes:
        get_function: Returns a user function, given which arguments are autodiff and `drops_constants`.
        drops_constants: Whether `~` and `_lupdf` leave out constant terms, as Stan's `propto` does.
        has_autodiff: Whether real variables are autodiff variables, apart from `data_names`.
        data_names: The variables that hold plain numbers.
        constant_names: The variables that are known not to depend on a parameter.
    """

    program: Program
    get_function: Callable[[Function, tuple[bool, ...], bool], UserFunction]
    drops_constants: bool = False
    has_autodiff: bool = False
    data_names: frozenset[str] = frozenset()
    constant_names: frozenset[str] = frozenset()

    def is_autodiff(self, expression: Expr) -> bool:
        """Stan drops a term by the C++ types of its arguments, and not by what their values depend on."""
        if not self.has_autodiff or expression.type.base in ("int", "function"):
            return False
        match expression:
            case Name(name):
                return name not in self.data_names
            case Index(base):
                return self.is_autodiff(base)
            case Conditional(_, then, otherwise):
                return self.is_autodiff(then) or self.is_autodiff(otherwise)
        return any(self.is_autodiff(child) for child in children(expression) if isinstance(child, Expr))

    def may_depend_on_parameters(self, expression: Expr) -> bool:
        return any(
            (isinstance(node, Name) and node.name not in self.constant_names)
            or (isinstance(node, Call) and node.name == "target")
            for node in walk(expression)
        )
