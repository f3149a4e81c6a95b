use crate::prelude::*;

use super::parameters::{Echo, OwnParameters};
use super::player::Player;
use crate::Width;

/// Plays one frame from a template, filling in our parameters and what it echoes of the peer's.
///
/// Latency: `leading` comes 4 cycles after `start`, and the words from the cycle after that.
/// Reset abandons a frame. The caller must strobe `start` only while `busy` is low.
#[derive(LogicBlock, Default)]
pub(crate) struct Sender {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub start: Signal<In, Bit>,
    /// With `start`: where the template begins.
    pub template: Signal<In, Bits<9>>,
    pub ours: OwnParameters,
    pub echo: Echo,
    /// The top bits of our OX_ID.
    pub generation: Signal<In, Bits<4>>,
    /// The frame is our request, which has no RX_ID to echo.
    pub asking: Signal<In, Bit>,
    pub busy: Signal<Out, Bit>,
    pub leading: Signal<Out, Bit>,
    pub data: Words<Out, Bits<32>>,
    pub last: Words<Out, Bit>,
    wide: Wide,
    players: Vec<Player>,
    /// One bit per pipeline stage that the frame's first word has reached.
    reached: DFF<Bits<5>>,
    index: DFF<Bits<9>>,
}

impl Sender {
    pub fn new(templates: &[Vec<u64>], width: Width) -> Self {
        let share = |word| templates.concat().into_iter().skip(word).step_by(width.words()).collect();
        let players = (0..width.words()).map(|word| Player::new(share(word))).collect();
        Self { data: width.into(), last: width.into(), wide: width.into(), players, ..Self::default() }
    }
}

impl Logic for Sender {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reached, index);
        if self.reached.q.val().get_bit(0) {
            self.reached.d.next = (self.reached.q.val() << 1) | 1;
            self.index.d.next = self.index.q.val() + 1;
        } else {
            self.reached.d.next = bit_cast::<5, 1>(self.start.val().into());
            self.index.d.next = self.template.val();
            if self.wide.val() {
                self.index.d.next = self.template.val() >> 1;
            }
        }
        for i in 0..self.players.len() {
            self.players[i].clock.next = self.clock.val();
            self.players[i].playing.next = self.reached.q.val().get_bit(0);
            self.players[i].is_fetched.next = self.reached.q.val().get_bit(2);
            self.players[i].index.next = self.index.q.val();
            OwnParameters::link(&mut self.ours, &mut self.players[i].ours);
            Echo::link(&mut self.echo, &mut self.players[i].echo);
            self.players[i].generation.next = self.generation.val();
            self.players[i].asking.next = self.asking.val();
            self.data[i].next = self.players[i].data.val();
            self.last[i].next = self.players[i].last.val();
            if self.reset.val() | self.players[i].last.val() {
                self.reached.d.next = 0.into();
            }
        }
        self.busy.next = self.reached.q.val().get_bit(0);
        self.leading.next = self.reached.q.val().get_bit(3) & !self.reached.q.val().get_bit(4);
    }
}
