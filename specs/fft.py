"""The array API's Fourier transforms."""

from opconform.dtypes import COMPLEX, INEXACT
from opconform.families.signals import sample_counts, shifted_axes, signal
from opconform.judge import bitwise, ulp
from opconform.judge.fourier import transform
from opconform.reference import fft as ref
from opconform.specs._extension import FULL_FLOATS, extension

fft = extension(ref.fft, inputs=signal(), accuracy=transform(ref.fft), dtypes=COMPLEX)
ifft = extension(ref.ifft, inputs=signal(), accuracy=transform(ref.ifft), dtypes=COMPLEX)
rfft = extension(ref.rfft, inputs=signal(), accuracy=transform(ref.rfft), dtypes=FULL_FLOATS)
irfft = extension(ref.irfft, inputs=signal(halved=True), accuracy=transform(ref.irfft), dtypes=COMPLEX)
hfft = extension(ref.hfft, inputs=signal(halved=True), accuracy=transform(ref.hfft), dtypes=COMPLEX)
ihfft = extension(ref.ihfft, inputs=signal(), accuracy=transform(ref.ihfft), dtypes=FULL_FLOATS)

fftn = extension(ref.fftn, inputs=signal(several=True), accuracy=transform(ref.fftn), dtypes=COMPLEX)
ifftn = extension(ref.ifftn, inputs=signal(several=True), accuracy=transform(ref.ifftn), dtypes=COMPLEX)
rfftn = extension(ref.rfftn, inputs=signal(several=True), accuracy=transform(ref.rfftn), dtypes=FULL_FLOATS)
irfftn = extension(
    ref.irfftn, inputs=signal(several=True, halved=True), accuracy=transform(ref.irfftn), dtypes=COMPLEX
)

# The spacing, its product with n, the reciprocal of that and the last product are each rounded.
fftfreq = extension(ref.fftfreq, inputs=sample_counts, accuracy=ulp(4), dtypes=FULL_FLOATS)
rfftfreq = extension(ref.rfftfreq, inputs=sample_counts, accuracy=ulp(4), dtypes=FULL_FLOATS)
fftshift = extension(ref.fftshift, inputs=shifted_axes, accuracy=bitwise(), dtypes=INEXACT)
ifftshift = extension(ref.ifftshift, inputs=shifted_axes, accuracy=bitwise(), dtypes=INEXACT)
