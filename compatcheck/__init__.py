"""Says whether this machine and this PaddlePaddle will work together."""

from compatcheck.base.release import __version__

__all__ = ["IncompatibleEnvironment", "__version__", "check", "explain", "require"]

# The preflight passes through here in every worker, so nothing is imported until it is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from compatcheck.session.api import IncompatibleEnvironment, check, explain, require
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'compatcheck' has no attribute {name!r}")
        from compatcheck.session import api

        return getattr(api, name)
