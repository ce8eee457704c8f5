package ship

import "context"

var (
	WriteFile   = writeFile
	WriteFolder = writeFolder
)

func Upload(ctx context.Context, presigned string, content []byte) error {
	if err := checkUpload(presigned, nil); err != nil {
		return err
	}
	return upload(ctx, presigned, nil, content)
}
