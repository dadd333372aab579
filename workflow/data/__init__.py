"""Tables, files and dicts to checked Stan data."""

from workflow.data.binding import bind
from workflow.data.groups import Data
from workflow.data.placeholders import placeholder
from workflow.data.sizes import shape_of

__all__ = ["Data", "bind", "placeholder", "shape_of"]
