"""Epistasis: speed beside PLINK and Fiuncho, false alarms, power and the search."""

from .false_alarms import false_alarms as false_alarms
from .false_alarms import harder_false_alarms as harder_false_alarms
from .false_alarms import high_order_false_alarms as high_order_false_alarms
from .false_alarms import tails as tails
from .formats import formats as formats
from .pacoifs import pacoifs_alarms as pacoifs_alarms
from .pacoifs import pacoifs_speed as pacoifs_speed
from .power import boost_power as boost_power
from .power import power_grid as power_grid
from .scale import million_snps as million_snps
from .scale import out_of_core as out_of_core
from .scale import scaling_job as scaling_job
from .search import search_power as search_power
from .speed import high_orders as high_orders
from .speed import pair_speed as pair_speed
from .speed import real_pairs as real_pairs
from .speed import sample_sizes as sample_sizes
from .speed import triple_speed as triple_speed
from .speed import two_threads as two_threads
