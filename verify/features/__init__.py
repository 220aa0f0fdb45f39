"""Value-function approximation: feature maps, learners, and exact checks of linear TD."""

from verify.lazy import exports

__all__, __getattr__ = exports(
    __name__,
    {
        "verify.features.adaptive": "AdaptiveTileCoding",
        "verify.features.binning": "check_binning",
        "verify.features.coders": "check_tile_coder",
        "verify.features.fields": "CoarseCoding RadialBasis",
        "verify.features.gradients": "check_gradient",
        "verify.features.grids": "Grid TileCoding",
        "verify.features.episodes": "learn",
        "verify.features.maps": "Custom FeatureMap OneHot Table",
        "verify.features.spans": "fit rank represents",
        "verify.features.td": "LinearTD",
        "verify.features.values": "ActionValue StateValue",
    },
)
