"""The messages and enums of the API. The files in proto/beliefnet/v1 document them."""

from typing import TYPE_CHECKING, Any

from beliefnet.descriptors import define_messages

define_messages("beliefnet.v1", globals())

if TYPE_CHECKING:
    # The built package has stubs with the real types.
    def __getattr__(name: str) -> Any: ...
