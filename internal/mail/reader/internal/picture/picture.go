// Package picture makes an image one that models take: of a common type, upright, and no larger than they look at.
package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	_ "image/gif" // a decoder, which registers itself
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/bep/imagemeta"
	_ "golang.org/x/image/bmp" // a decoder
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/tiff" // a decoder
	_ "golang.org/x/image/webp" // a decoder

	"ambit/internal/mail/message"
)

// MaxSide is in pixels. Models scale a larger picture down themselves, or refuse it.
const MaxSide = 1568

// maxSize is in bytes. In base64 it stays under the 1 MiB that some clients allow a result.
const maxSize = 700 << 10

// Fit returns an image file as it is if models take that, and otherwise a smaller one.
func Fit(content []byte) (*message.Picture, error) {
	img, format, err := image.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, errors.New("it is a damaged picture, or of a kind that cannot be read")
	}
	turn := orientation(content, format)
	size := img.Bounds().Size()
	isTaken := slices.Contains([]string{"png", "jpeg", "webp"}, format) // not a GIF, which may be animated
	if isTaken && turn == upright && max(size.X, size.Y) <= MaxSide && len(content) <= maxSize {
		return &message.Picture{MIMEType: "image/" + format, Content: content}, nil
	}
	return encode(rotate(shrink(img), turn))
}

// From is [Fit] for an image that has been drawn.
func From(img image.Image) (*message.Picture, error) { return encode(shrink(img)) }

// encode returns an opaque image as a PNG, which keeps text sharp, or as a JPEG if that would be large.
func encode(img image.Image) (*message.Picture, error) {
	var out bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&out, img); err != nil {
		return nil, err
	}
	if out.Len() <= maxSize/2 {
		return &message.Picture{MIMEType: "image/png", Content: out.Bytes()}, nil
	}
	for _, quality := range []int{80, 60, 40, 20, 5} {
		out.Reset()
		if err := jpeg.Encode(&out, img, &jpeg.Options{Quality: quality}); err != nil {
			return nil, err
		}
		if out.Len() <= maxSize {
			break
		}
	}
	return &message.Picture{MIMEType: "image/jpeg", Content: out.Bytes()}, nil
}

// shrink returns an image on white, within [MaxSide]. It goes by halves, since the quick
// scaler would skip the pixels of thin lines, and the exact ones need several times the memory.
func shrink(img image.Image) image.Image {
	for {
		size := img.Bounds().Size()
		long := max(size.X, size.Y, 1)
		wanted := max(min(long, MaxSide), long/2)
		smaller := image.NewRGBA(image.Rect(0, 0, max(size.X*wanted/long, 1), max(size.Y*wanted/long, 1)))
		draw.Draw(smaller, smaller.Bounds(), image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), img, img.Bounds(), draw.Over, nil)
		if wanted <= MaxSide {
			return smaller
		}
		img = smaller
	}
}

// upright is the Exif orientation of a picture that needs no turning.
const upright = 1

// orientation returns how a camera was held. A model sees the pixels alone, so they have to be turned.
func orientation(content []byte, format string) int {
	formats := map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "tiff": imagemeta.TIFF, "webp": imagemeta.WebP}
	found := upright
	if kind, hasExif := formats[format]; hasExif {
		// A picture whose Exif data is damaged is shown as it is stored.
		_, _ = imagemeta.Decode(imagemeta.Options{
			R:           bytes.NewReader(content),
			ImageFormat: kind,
			Sources:     imagemeta.EXIF,
			HandleTag: func(tag imagemeta.TagInfo) error {
				if value, ok := tag.Value.(uint16); ok && tag.Tag == "Orientation" {
					found = int(value)
				}
				return nil
			},
		})
	}
	return found
}

func rotate(img image.Image, orientation int) image.Image {
	size := img.Bounds().Size()
	w := float64(size.X)
	h := float64(size.Y)
	transform, isTurned := map[int]f64.Aff3{
		2: {-1, 0, w, 0, 1, 0},
		3: {-1, 0, w, 0, -1, h},
		4: {1, 0, 0, 0, -1, h},
		5: {0, 1, 0, 1, 0, 0},
		6: {0, -1, h, 1, 0, 0},
		7: {0, -1, h, -1, 0, w},
		8: {0, 1, 0, -1, 0, w},
	}[orientation]
	if !isTurned {
		return img
	}
	if orientation >= 5 { // on its side
		size.X, size.Y = size.Y, size.X
	}
	turned := image.NewRGBA(image.Rectangle{Max: size})
	draw.NearestNeighbor.Transform(turned, transform, img, img.Bounds(), draw.Src, nil)
	return turned
}

// HasMorePages reports whether a file is a TIFF with several pages, as a fax may be. [Fit] returns only the first.
func HasMorePages(content []byte) bool {
	var order binary.ByteOrder = binary.LittleEndian
	if bytes.HasPrefix(content, []byte("MM\x00*")) {
		order = binary.BigEndian
	} else if !bytes.HasPrefix(content, []byte("II*\x00")) {
		return false
	}
	// TIFF 6.0 section 2: a page's directory is a count, entries of 12 bytes, and the offset of the next directory.
	at := func(offset uint64) []byte { // zeros past the end
		field := make([]byte, 4)
		if offset < uint64(len(content)) {
			copy(field, content[offset:])
		}
		return field
	}
	directory := uint64(order.Uint32(at(4)))
	entries := uint64(order.Uint16(at(directory)))
	return order.Uint32(at(directory+2+12*entries)) != 0
}
