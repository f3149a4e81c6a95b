//! And-inverter graphs: read from Yosys, run 64 times at once, and written for ABC.

/// Twice a node's number, and one more if it is inverted. Zero is false. Inputs come first, then latches, then gates.
pub(super) type Literal = u32;
/// One signal in each of 64 runs.
pub(super) type Lanes = u64;

#[derive(Clone, Default)]
pub(super) struct Latch {
    pub next: Literal,
    /// Its value at power-up, if it has one.
    pub first: Option<bool>,
    /// Its own, and that of every wire that it drives.
    pub names: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Circuit {
    /// Their names. Those that stand for an X or an undriven wire have none.
    pub inputs: Vec<String>,
    pub latches: Vec<Latch>,
    pub gates: Vec<[Literal; 2]>,
    pub outputs: Vec<Literal>,
}

/// Of one of [`Circuit::constants`].
pub(super) fn constant(nodes: &[Option<bool>], literal: Literal) -> Option<bool> {
    Some(nodes[literal as usize / 2]? ^ (literal & 1 == 1))
}

impl Circuit {
    /// From AIGER's text form, as Yosys orders it.
    pub fn read(text: &str) -> Option<Self> {
        let mut lines = text.strip_prefix("aag ")?.lines();
        let mut numbers = || lines.next()?.split(' ').map(|it| it.parse().ok()).collect::<Option<Vec<Literal>>>();
        let [_, inputs, latches, outputs, gates, ..] = numbers()?[..] else { return None };
        let mut rows = |count| (0..count).map(|_| numbers()).collect::<Option<Vec<_>>>();
        let latch = |row: &Vec<Literal>| {
            let first = row.get(2).map_or(Some(false), |&value| (value < 2).then_some(value == 1));
            Some(Latch { next: *row.get(1)?, first, names: Vec::new() })
        };
        let mut circuit = Self {
            inputs: vec![String::new(); rows(inputs)?.len()],
            latches: rows(latches)?.iter().map(latch).collect::<Option<_>>()?,
            outputs: rows(outputs)?.concat(),
            gates: rows(gates)?.iter().map(|row| row.get(1..)?.try_into().ok()).collect::<Option<_>>()?,
        };
        for (place, names) in lines.map_while(|line| line.split_once(' ')) {
            match place.split_at_checked(1)? {
                ("i", number) => *circuit.inputs.get_mut(number.parse::<usize>().ok()?)? = names.into(),
                ("l", number) => {
                    circuit.latches.get_mut(number.parse::<usize>().ok()?)?.names =
                        names.split(' ').map(String::from).collect()
                }
                _ => {}
            }
        }
        Some(circuit)
    }

    /// In AIGER's binary form. Every latch starts at zero.
    pub fn to_bytes(&self) -> Vec<u8> {
        let [inputs, latches, gates] = [self.inputs.len(), self.latches.len(), self.gates.len()];
        let mut text = format!("aig {} {inputs} {latches} {} {gates}\n", inputs + latches + gates, self.outputs.len());
        let driven = self.latches.iter().map(|latch| &latch.next).chain(&self.outputs);
        text.extend(driven.map(|literal| format!("{literal}\n")));
        let mut bytes = text.into_bytes();
        for (number, &[a, b]) in self.gates.iter().enumerate() {
            for mut step in [self.gate(number) - a.max(b), a.abs_diff(b)] {
                while step >= 0x80 {
                    bytes.push(step as u8 | 0x80);
                    step >>= 7;
                }
                bytes.push(step as u8);
            }
        }
        bytes
    }

    pub fn input(&self, number: usize) -> Literal {
        2 * (1 + number) as Literal
    }

    pub fn latch(&self, number: usize) -> Literal {
        self.input(self.inputs.len() + number)
    }

    pub fn gate(&self, number: usize) -> Literal {
        self.latch(self.latches.len() + number)
    }

    /// Adds a gate, after which no input or latch can be added.
    pub fn and(&mut self, a: Literal, b: Literal) -> Literal {
        self.gates.push([a, b]);
        self.gate(self.gates.len() - 1)
    }

    pub fn choose(&mut self, select: Literal, high: Literal, low: Literal) -> Literal {
        let (high, low) = (self.and(select, high), self.and(select ^ 1, low));
        self.and(high ^ 1, low ^ 1) ^ 1
    }

    pub fn xor(&mut self, a: Literal, b: Literal) -> Literal {
        self.choose(a, b ^ 1, b)
    }

    /// The sum of two numbers, given as pairs of bits from the lowest up.
    pub fn add(&mut self, bits: Vec<[Literal; 2]>, mut carry: Literal) -> Vec<Literal> {
        let add_bit = |[a, b]: [Literal; 2]| {
            let differ = self.xor(a, b);
            let sum = self.xor(differ, carry);
            carry = self.choose(differ, carry, a);
            sum
        };
        bits.into_iter().map(add_bit).collect()
    }

    /// The value of each node that has one, whatever the inputs and the rest of the `state` are.
    pub fn constants(&self, state: impl Iterator<Item = Option<bool>>) -> Vec<Option<bool>> {
        let mut nodes: Vec<_> =
            [Some(false)].into_iter().chain(self.inputs.iter().map(|_| None)).chain(state).collect();
        for gate in &self.gates {
            nodes.push(match gate.map(|literal| constant(&nodes, literal)) {
                [Some(false), _] | [_, Some(false)] => Some(false),
                [a, b] => a.and(b),
            });
        }
        nodes
    }

    /// Adds the logic of `other`, fed by `sources` in place of its inputs and latches.
    /// That then drives the outputs, and as many latches as `other` has.
    pub fn copy_logic(&mut self, other: &Self, sources: impl IntoIterator<Item = Literal>) {
        let mut nodes: Vec<_> = [0].into_iter().chain(sources).collect();
        let copied = |nodes: &[Literal], literal: Literal| nodes[literal as usize / 2] ^ literal & 1;
        for &[a, b] in &other.gates {
            nodes.push(self.and(copied(&nodes, a), copied(&nodes, b)));
        }
        self.latches.iter_mut().zip(&other.latches).for_each(|(new, old)| new.next = copied(&nodes, old.next));
        self.outputs = other.outputs.iter().map(|&output| copied(&nodes, output)).collect();
    }

    /// Moves the latches' `state` on by one step, and returns the outputs of that step.
    pub fn step(&self, inputs: &[Lanes], state: &mut [Lanes]) -> Vec<Lanes> {
        let mut nodes = [&[0], inputs, state].concat();
        nodes.reserve(self.gates.len());
        let value =
            |nodes: &[Lanes], literal: Literal| nodes[literal as usize / 2] ^ Lanes::from(literal & 1).wrapping_neg();
        for &[a, b] in &self.gates {
            nodes.push(value(&nodes, a) & value(&nodes, b));
        }
        state.iter_mut().zip(&self.latches).for_each(|(held, latch)| *held = value(&nodes, latch.next));
        self.outputs.iter().map(|&output| value(&nodes, output)).collect()
    }
}
