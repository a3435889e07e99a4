# Triton with OpenCV, which the Python models of model_repository need. Mount the repository at /models.
ARG TRITON_IMAGE=nvcr.io/nvidia/tritonserver:26.02-py3
FROM ${TRITON_IMAGE}

# The image's own NumPy stays: the Python backend is built against it. This OpenCV works with NumPy 1 and 2.
RUN python3 -m pip install --no-cache-dir --no-deps opencv-python-headless==4.11.0.86 && python3 -c "import cv2"

CMD ["tritonserver", "--model-repository=/models"]
