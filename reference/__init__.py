"""What each operator computes, as plain NumPy functions.

A function computes in the dtype that it is given, so pass wide arrays for an accurate answer. The gradient
of `NAME` is `NAME_grad`.
"""

from opconform.reference import fft as fft
from opconform.reference import linalg as linalg
from opconform.reference.activations import *
from opconform.reference.containers import *
from opconform.reference.contractions import *
from opconform.reference.creation import *
from opconform.reference.elementwise import *
from opconform.reference.indexing import *
from opconform.reference.layers import *
from opconform.reference.manipulation import *
from opconform.reference.searching import *
from opconform.reference.statistics import *
from opconform.reference.windows import *
