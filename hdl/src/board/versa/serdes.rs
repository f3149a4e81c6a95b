use crate::prelude::*;

use super::VersaSpeed;

/// Settings that open designs run on hardware at other rates. Any left out is zero. `CH1` is the SMA lane.
const PARAMETERS: &str = "
    D_MACROPDB=0b1 D_IB_PWDNB=0b1 D_TXPLL_PWDNB=0b1 D_BITCLK_LOCAL_EN=0b1 D_SYNC_LOCAL_EN=0b1
    CH1_TPWDNB=0b1 CH1_RPWDNB=0b1 D_TX_VCO_CK_DIV=0b000 CH1_RX_DCO_CK_DIV=0b000

    CH1_UC_MODE=0b1 CH1_ENC_BYPASS=0b1 CH1_DEC_BYPASS=0b1 CH1_CTC_BYPASS=0b1 CH1_SEL_SD_RX_CLK=0b1
    CH1_LSM_DISABLE=0b1 CH1_ENABLE_CG_ALIGN=0b1 CH1_MIN_IPG_CNT=0b11
    CH1_UDF_COMMA_MASK=0x3ff CH1_UDF_COMMA_A=0x283 CH1_UDF_COMMA_B=0x17C
    CH1_TX_GEAR_MODE=0b1 CH1_RX_GEAR_MODE=0b1
    CH1_FF_TX_H_CLK_EN=0b1 CH1_FF_RX_H_CLK_EN=0b1 CH1_FF_TX_F_CLK_DIS=0b1 CH1_FF_RX_F_CLK_DIS=0b1

    CH1_RTERM_TX=0d19 CH1_RTERM_RX=0d19 CH1_RXIN_CM=0b11 CH1_RXTERM_CM=0b11
    CH1_RX_RATE_SEL=0d10 CH1_PDEN_SEL=0b1 CH1_RLOS_SEL=0b1 CH1_RX_LOS_EN=0b1 CH1_RX_LOS_LVL=0b100
    CH1_RX_LOS_CEQ=0b11 CH1_REQ_EN=0b0
    CH1_TDRV_SLICE0_SEL=0b01 CH1_TDRV_SLICE2_SEL=0b01 CH1_TDRV_SLICE3_SEL=0b01
    CH1_TDRV_SLICE0_CUR=0b011 CH1_TDRV_SLICE2_CUR=0b11 CH1_TDRV_SLICE3_CUR=0b10

    D_CMUSETI4CPP=0d3 D_CMUSETI4CPZ=0d3 D_CMUSETICP4P=0b01 D_CMUSETICP4Z=0b101 D_SETPLLRC=0d1
    D_SETIRPOLY_AUX=0b01 D_SETIRPOLY_CH=0b01 D_SETICONST_AUX=0b01 D_SETICONST_CH=0b10
    D_REQ_ISET=0b011 D_PD_ISET=0b11 D_LOW_MARK=0d4 D_HIGH_MARK=0d12 D_CDR_LOL_SET=0b00

    CH1_AUTO_FACQ_EN=0b1 CH1_AUTO_CALIB_EN=0b1
    CH1_DCOBYPSATD=0b1 CH1_DCOIUPDNX2=0b1 CH1_DCOCTLGI=0b011 CH1_DCOFTNRG=0b001 CH1_DCOIOSTUNE=0b010
    CH1_DCOITUNE4LSB=0b010 CH1_DCOSTARTVAL=0b010 CH1_DCONUOFLSB=0b100 CH1_DCOSCALEI=0b01 CH1_DCOSTEP=0b11";

const CONNECTIONS: &str = "
    D_REFCLKI=reference CH1_RX_REFCLK=reference
    D_FFC_MACROPDB=1'b1 CH1_FFC_TXPWDNB=1'b1 CH1_FFC_RXPWDNB=1'b1 CH1_FFC_SIGNAL_DETECT=1'b1
    D_FFC_MACRO_RST=reset_all D_FFC_DUAL_RST=reset_all D_FFC_TRST=reset_all
    CH1_FFC_LANE_TX_RST=reset_tx CH1_FFC_RRST=reset_recovery CH1_FFC_LANE_RX_RST=reset_rx
    D_FFS_PLOL=tx_unlocked CH1_FFS_RLOL=rx_unlocked CH1_FFS_RLOS=no_signal
    CH1_FF_TX_PCLK=tx_pclk CH1_FF_TXI_CLK=tx_clock CH1_FF_RX_PCLK=rx_pclk CH1_FF_RXI_CLK=rx_clock";

/// Synthesis must keep these names, as the clocks' constraints use them.
const CLOCKS: &str = "(* keep *) wire tx_pclk, rx_pclk;\nassign tx_clock = tx_pclk, rx_clock = rx_pclk;\n";

/// Channel 1 of an ECP5 DCUA as a raw 20-bit pipe, bit 0 first. It does nothing in rust-hdl's simulator.
///
/// The resets are asynchronous, and the three status outputs belong to no clock.
#[derive(LogicBlock, Default)]
pub(super) struct Serdes {
    /// 212.5 MHz.
    pub reference: Signal<In, Clock>,
    pub reset_all: Signal<In, Bit>,
    pub reset_tx: Signal<In, Bit>,
    pub reset_recovery: Signal<In, Bit>,
    pub reset_rx: Signal<In, Bit>,
    pub tx_unlocked: Signal<Out, Bit>,
    pub rx_unlocked: Signal<Out, Bit>,
    pub no_signal: Signal<Out, Bit>,
    pub tx_clock: Signal<Out, Clock>,
    pub tx_bits: Signal<In, Bits<20>>,
    pub rx_clock: Signal<Out, Clock>,
    pub rx_bits: Signal<Out, Bits<20>>,
    _speed: VersaSpeed,
}

impl Serdes {
    pub fn new(speed: VersaSpeed) -> Self {
        Self { _speed: speed, ..Self::default() }
    }
}

impl Logic for Serdes {
    fn update(&mut self) {}

    fn connect(&mut self) {
        self.tx_unlocked.connect();
        self.rx_unlocked.connect();
        self.no_signal.connect();
        self.tx_clock.connect();
        self.rx_clock.connect();
        self.rx_bits.connect();
    }

    fn hdl(&self) -> Verilog {
        let pairs = |list: &'static str| list.split_whitespace().filter_map(|pair| pair.split_once('='));
        let multiplier = match self._speed {
            VersaSpeed::Gfc2 => "0b001",
            VersaSpeed::Gfc4 => "0b000",
        };
        let parameters = [("D_REFCK_MODE", multiplier)].into_iter().chain(pairs(PARAMETERS));
        let parameters: Vec<_> = parameters.map(|(name, value)| format!("  .{name}(\"{value}\")")).collect();
        let mut connections: Vec<_> = pairs(CONNECTIONS).map(|(port, net)| format!("  .{port}({net})")).collect();
        for bit in 0..20 {
            // The second character starts at bit 12.
            let port = bit + bit / 10 * 2;
            connections.push(format!("  .CH1_FF_TX_D_{port}(tx_bits[{bit}]), .CH1_FF_RX_D_{port}(rx_bits[{bit}])"));
        }
        let (parameters, connections) = (parameters.join(",\n"), connections.join(",\n"));
        let code = format!("{CLOCKS}(* LOC = \"DCU0\" *)\nDCUA #(\n{parameters}\n) dcu (\n{connections}\n);");
        Verilog::Wrapper(Wrapper { code, cores: String::new() })
    }
}
