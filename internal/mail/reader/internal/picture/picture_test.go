package picture_test

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/image/tiff"

	"ambit/internal/mail/reader/internal/picture"
	"ambit/internal/testkit"
)

func fit(t *testing.T, content []byte) image.Image {
	t.Helper()
	fitted, err := picture.Fit(content)
	testkit.Must(t, err)
	img, format, err := image.Decode(bytes.NewReader(fitted.Content))
	testkit.Must(t, err)
	testkit.Equal(t, "image/"+format, fitted.MIMEType)
	testkit.Equal(t, len(fitted.Content) <= 700<<10, true)
	return img
}

func asPNG(t *testing.T, img image.Image) []byte {
	var out bytes.Buffer
	testkit.Must(t, png.Encode(&out, img))
	return out.Bytes()
}

func grey(img image.Image, x, y int) uint8 {
	return color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y
}

func TestSmallPictureIsLeftAsItIs(t *testing.T) {
	content := asPNG(t, image.NewGray(image.Rect(0, 0, 9, 9)))
	fitted, err := picture.Fit(content)
	testkit.Must(t, err)
	testkit.Equal(t, fitted.Content, content)
}

func TestLargePictureIsScaledDownOnWhiteAndKeepsThinLines(t *testing.T) {
	large := image.NewNRGBA(image.Rect(0, 0, 4*picture.MaxSide, 40))
	for y := range 40 {
		large.Set(400, y, color.Black)
	}
	img := fit(t, asPNG(t, large))
	testkit.Equal(t, img.Bounds().Size(), image.Pt(picture.MaxSide, 10))
	testkit.Equal(t, grey(img, 5, 5), 255)
	testkit.Equal(t, grey(img, 100, 5) < 220, true)
}

func TestNoisyPictureIsMadeSmallEnough(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 1200, 1200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	testkit.Equal(t, fit(t, asPNG(t, noise)).Bounds(), noise.Bounds())
}

func TestPhotoIsTurnedUpright(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 64, 32)) // black, but for its top left corner
	for i := range 16 * 16 {
		stored.SetGray(i%16, i/16, color.Gray{Y: 255})
	}
	var out bytes.Buffer
	testkit.Must(t, jpeg.Encode(&out, stored, nil))
	for orientation, corner := range map[byte]image.Point{1: {0, 0}, 2: {63, 0}, 3: {63, 31}, 4: {0, 31}, 5: {0, 0}, 6: {31, 0}, 7: {31, 63}, 8: {0, 63}} {
		exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(orientation)) + "\x00\x00\x00\x00\x00\x00"
		img := fit(t, slices.Insert(bytes.Clone(out.Bytes()), 2, []byte(exif)...))
		testkit.Equal(t, img.Bounds().Dx() < img.Bounds().Dy(), orientation >= 5)
		if grey(img, corner.X, corner.Y) < 200 {
			t.Errorf("orientation %d does not put the corner at %v", orientation, corner)
		}
	}
}

func TestTIFFBecomesATypeThatModelsTake(t *testing.T) {
	var out bytes.Buffer
	testkit.Must(t, tiff.Encode(&out, image.NewGray(image.Rect(0, 0, 9, 9)), nil))
	fitted, err := picture.Fit(out.Bytes())
	testkit.Must(t, err)
	testkit.Equal(t, fitted.MIMEType, "image/png")
	testkit.Equal(t, picture.HasMorePages(out.Bytes()), false)
	testkit.Equal(t, picture.HasMorePages([]byte("II*\x00\x08\x00\x00\x00\x00\x00\x0e\x00\x00\x00")), true)
}
