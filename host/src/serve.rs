//! A virtual board on a TCP port, which carries the bytes of its UART as they are.
//!
//! ```
//! use std::sync::atomic::{AtomicBool, Ordering};
//!
//! use bbcredit::{driver::PortId, serve::Server, transport, units::Percent};
//!
//! let server = Server::bind("127.0.0.1:0")?;
//! let device = format!("tcp:{}", server.address()).parse()?;
//! let stop = AtomicBool::new(false);
//! let status = std::thread::scope(|scope| {
//!     scope.spawn(|| server.run(Percent::FULL, &stop));
//!     let status = transport::open(&device).and_then(|mut board| board.port(PortId::A)?.status());
//!     stop.store(true, Ordering::Relaxed);
//!     status
//! });
//! assert!(status?.link_up);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub use bbcredit_sim::{FarEnd, Loop};
use bbcredit_sim::{Guard, SerialBoard};

use crate::rtl::{Rtl, RtlError, Source};
use crate::units::{Percent, Speed, TimeSpan};

/// Cycles between two looks at the socket: a few bytes' time on the UART.
const BATCH_CYCLES: u64 = 1000;
/// The most bytes kept ahead of the UART, and those still sent for a client that has gone. Any more are lost.
const BACKLOG_BYTES: (usize, usize) = (1 << 16, 64);
const IDLE_SLEEP: Duration = Duration::from_millis(2);
const ASLEEP_POLL: Duration = Duration::from_micros(200);
/// A client that says nothing for this long gives way to a new one.
const SILENT_CLIENT: Duration = Duration::from_secs(60);

/// A board's design, built round the user's engine.
pub struct Twin(verilator::Model, Guard);

impl Twin {
    /// That of a ULX3S, or of a Versa if there is a `fibre`.
    ///
    /// # Errors
    /// If the engine does not build or fit.
    pub fn build(source: &Source, fibre: Option<Loop>) -> Result<Self, RtlError> {
        let (rtl, recipe) = (Rtl::for_link(source)?, SerialBoard::design(fibre));
        let (terms, chosen) = (rtl.terms()?, rtl.board_ports(if fibre.is_some() { 1 } else { 2 })?);
        let (model, watch) = rtl.power_up(&rtl.model_in(recipe, &chosen, false)?, 1);
        Ok(Self(model, Guard::new(watch, terms.assertions)))
    }
}

/// The Verilated board, or two that are cabled together, each with its socket.
pub struct Server {
    board: SerialBoard,
    sockets: Vec<Socket>,
}

/// A listening socket for one board. It serves one client at a time, as a USB interface does, and closes on any other.
pub struct Socket {
    listener: TcpListener,
    address: SocketAddr,
    client: Option<TcpStream>,
    last_heard: Instant,
}

impl Server {
    /// Listens on `address`, powers a ULX3S up, and waits for its link. Port 0 picks a free port.
    ///
    /// # Errors
    /// If the address cannot be used, or the board's model cannot be built.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        Self::start(vec![Socket::bind(address)?], None, None)
    }

    /// The same, for a Versa if there is a `fibre`, and round the user's engine if there is a `twin`. A second
    /// socket is for a board at the fibre's far end.
    ///
    /// # Errors
    /// If the board's model cannot be built.
    pub fn start(sockets: Vec<Socket>, fibre: Option<Loop>, twin: Option<Twin>) -> io::Result<Self> {
        let mut board =
            SerialBoard::try_start(fibre, twin.map(|Twin(model, guard)| (model, guard))).map_err(io::Error::other)?;
        board.set_leaping(true);
        Ok(Self { board, sockets })
    }

    /// Has it simulate idle time too. Otherwise an idle board keeps up with the wall clock.
    pub fn simulate_every_cycle(&mut self) {
        self.board.set_leaping(false);
    }

    /// Where the first board listens.
    pub fn address(&self) -> SocketAddr {
        self.sockets[0].address
    }

    /// Clocks the board until `stop` is raised. With no client it uses the share `idle_cpu` of a core.
    pub fn run(self, idle_cpu: Percent, stop: &AtomicBool) {
        self.run_telling(idle_cpu, stop, &|_| {});
    }

    /// The same, and gives `printed` each line of the user's engine. If that halts, it ends and says why.
    pub fn run_telling(mut self, idle_cpu: Percent, stop: &AtomicBool, printed: &dyn Fn(&str)) -> Option<String> {
        let (share, mut owed_sleep) = (idle_cpu.fraction(), 0.0);
        // The wall clock at the last byte, and the link time that has been leapt since.
        let (mut talked, mut leapt) = (Instant::now(), 0);
        while !stop.load(Ordering::Relaxed) {
            self.board.take_printed().iter().for_each(|(line, _)| printed(line));
            if let Some(problem) = self.board.failure() {
                return Some(problem);
            }
            self.sockets[0].serve(&mut self.board);
            if let Some((socket, board)) = self.sockets.get_mut(1).zip(self.board.far_board()) {
                socket.serve(board);
            }
            let idle = self.sockets.iter().all(|socket| socket.client.is_none()) && !self.board.is_talking();
            let start = Instant::now();
            if self.board.is_talking() || (idle && share == 0.0) {
                (talked, leapt) = (start, 0);
            }
            let due = Speed::G2.cycles(TimeSpan::from_nanos(talked.elapsed().as_nanos() as u64)).saturating_sub(leapt);
            if let Some(cycles) = self.board.leap(due) {
                leapt += cycles;
                std::thread::sleep(if idle { IDLE_SLEEP } else { ASLEEP_POLL });
            } else if idle && (owed_sleep > 0.0 || share == 0.0) {
                std::thread::sleep(IDLE_SLEEP);
                owed_sleep -= start.elapsed().min(2 * IDLE_SLEEP).as_secs_f64();
            } else {
                self.board.run(BATCH_CYCLES);
                owed_sleep += if idle { start.elapsed().as_secs_f64() * (1.0 / share - 1.0) } else { 0.0 };
            }
        }
        None
    }
}

impl Socket {
    /// Listens on `address`.
    ///
    /// # Errors
    /// If it cannot be used.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        Ok(Self { address: listener.local_addr()?, listener, client: None, last_heard: Instant::now() })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    fn serve(&mut self, board: &mut SerialBoard) {
        if self.exchange(board).is_err() {
            self.client = None;
            board.cut_backlog(BACKLOG_BYTES.1);
        }
        self.accept();
    }

    fn accept(&mut self) {
        // A connection that fails here is the client's loss, and no reason to stop the board.
        let Ok((stream, _)) = self.listener.accept() else { return };
        let is_free = self.client.is_none() || self.last_heard.elapsed() > SILENT_CLIENT;
        if is_free && stream.set_nonblocking(true).and(stream.set_nodelay(true)).is_ok() {
            (self.client, self.last_heard) = (Some(stream), Instant::now());
        }
    }

    /// Moves bytes both ways. An error means that the client has gone.
    fn exchange(&mut self, board: &mut SerialBoard) -> io::Result<()> {
        let is_pause = |error: &io::Error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted);
        let sent = board.take_output();
        let Some(client) = &mut self.client else { return Ok(()) };
        // Like a UART, it loses what the host does not read in time.
        client.write_all(&sent).or_else(|error| if is_pause(&error) { Ok(()) } else { Err(error) })?;
        // All is taken at once, since the client's leaving shows only after its last byte.
        let mut bytes = [0; 1 << 14];
        match client.read(&mut bytes) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(length) => {
                board.send(&bytes[..length]);
                board.cut_backlog(BACKLOG_BYTES.0);
                self.last_heard = Instant::now();
            }
            Err(error) if is_pause(&error) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
