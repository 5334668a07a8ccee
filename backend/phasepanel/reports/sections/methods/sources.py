"""The publications that the methods cite, numbered in the order in which they are first cited."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import groupby

from phasepanel.reports.prose import (
    Bullets,
    Heading,
    Paragraph,
    Prose,
    Words,
    joined,
    parts_of,
    say,
)


class Source(StrEnum):
    """A part of prose that prints as " [3]". Put it straight after the words that it supports."""

    PAPER = (
        "Mezzina M, De Backer P, Vercauteren T, Blaschko M, Mottrie A, Tuytelaars T. Surgeons vs. "
        "computer vision: a comparative analysis on surgical phase recognition capabilities. "
        "arXiv:2504.18954; 2025."
    )
    CHERRIES = (
        "Eysenbach G. Improving the quality of Web surveys: the Checklist for Reporting Results of "
        "Internet E-Surveys (CHERRIES). J Med Internet Res. 2004;6(3):e34. "
        "doi:10.2196/jmir.6.3.e34"
    )
    RESNET = (
        "He K, Zhang X, Ren S, Sun J. Deep residual learning for image recognition. In: IEEE "
        "Conference on Computer Vision and Pattern Recognition (CVPR); 2016. p. 770–778. "
        "doi:10.1109/CVPR.2016.90"
    )
    LSTM = (
        "Hochreiter S, Schmidhuber J. Long short-term memory. Neural Comput. "
        "1997;9(8):1735–1780. doi:10.1162/neco.1997.9.8.1735"
    )
    CHRONO = (
        "Tallec C, Ollivier Y. Can recurrent neural networks warp time? In: International "
        "Conference on Learning Representations (ICLR); 2018. arXiv:1804.11188"
    )
    TECNO = (
        "Czempiel T, Paschali M, Keicher M, et al. TeCNO: surgical phase recognition with "
        "multi-stage temporal convolutional networks. In: Medical Image Computing and Computer "
        "Assisted Intervention (MICCAI); 2020. doi:10.1007/978-3-030-59716-0_33"
    )
    ADAM = (
        "Kingma DP, Ba J. Adam: a method for stochastic optimization. In: International Conference "
        "on Learning Representations (ICLR); 2015. arXiv:1412.6980"
    )
    ADAMW = (
        "Loshchilov I, Hutter F. Decoupled weight decay regularization. In: International "
        "Conference on Learning Representations (ICLR); 2019. arXiv:1711.05101"
    )
    ACTIVATION_MAPS = (
        "Zhou B, Khosla A, Lapedriza A, Oliva A, Torralba A. Learning deep features for "
        "discriminative localization. In: IEEE Conference on Computer Vision and Pattern "
        "Recognition (CVPR); 2016. doi:10.1109/CVPR.2016.319"
    )
    CLUSTERING = (
        "Cameron AC, Gelbach JB, Miller DL. Robust inference with multiway clustering. J Bus Econ "
        "Stat. 2011;29(2):238–249. doi:10.1198/jbes.2010.07136"
    )
    OBUCHOWSKI_ROCKETTE = (
        "Obuchowski NA, Rockette HE. Hypothesis testing of diagnostic accuracy for multiple "
        "readers and multiple tests: an ANOVA approach with dependent observations. Commun Stat "
        "Simul Comput. 1995;24(2):285–308. doi:10.1080/03610919508813243"
    )
    HILLIS = (
        "Hillis SL. A comparison of denominator degrees of freedom methods for multiple observer "
        "ROC analysis. Stat Med. 2007;26(3):596–619. doi:10.1002/sim.2532"
    )
    EQUIVALENCE = (
        "Schuirmann DJ. A comparison of the two one-sided tests procedure and the power approach "
        "for assessing the equivalence of average bioavailability. J Pharmacokinet Biopharm. "
        "1987;15(6):657–680. doi:10.1007/BF01068419"
    )
    HOLM = (
        "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat. "
        "1979;6(2):65–70."
    )
    FLEISS = (
        "Fleiss JL. Measuring nominal scale agreement among many raters. Psychol Bull. "
        "1971;76(5):378–382. doi:10.1037/h0031619"
    )
    KRIPPENDORFF = (
        "Hayes AF, Krippendorff K. Answering the call for a standard reliability measure for "
        "coding data. Commun Methods Meas. 2007;1(1):77–89. doi:10.1080/19312450709336664"
    )


def with_citations(paragraphs: Sequence[Paragraph]) -> tuple[list[Paragraph], list[Prose]]:
    """The paragraphs with a number in place of each source, and the list of references."""
    numbers: dict[Source, int] = {}

    def cite(words: Words) -> Prose:
        found = Prose()
        for is_source, group in groupby(parts_of(words), lambda part: isinstance(part, Source)):
            parts = tuple(group)
            cited = (
                numbers.setdefault(p, len(numbers) + 1) for p in parts if isinstance(p, Source)
            )
            marks = joined((say("{n}", n=n) for n in sorted(cited)), ", ")
            found += say(" [{marks}]", marks=marks) if is_source else Prose(parts)
        return found

    def in_paragraph(paragraph: Paragraph) -> Paragraph:
        if isinstance(paragraph, Bullets):
            return Bullets([*map(cite, paragraph.items)])
        return paragraph if isinstance(paragraph, Heading) else cite(paragraph)

    numbered = [*map(in_paragraph, paragraphs)]
    return numbered, [say("[{n}] {text}", n=n, text=source.value) for source, n in numbers.items()]
