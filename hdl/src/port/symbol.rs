use crate::prelude::*;

/// What a word on the line is. Ordered sets travel down the transmitter as these.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub(crate) enum Symbol {
    Nos,
    Ols,
    Lr,
    Lrr,
    Idle,
    ArbFf,
    Rrdy,
    BbScs,
    BbScr,
    EofN,
    EofT,
    EofA,
    EofNi,
    SofI3,
    SofN3,
    SofI2,
    SofN2,
    SofF,
    VcRdy0,
    VcRdy1,
    VcRdy2,
    VcRdy3,
}
