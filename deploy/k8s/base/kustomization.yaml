namespace: plotreel
labels:
  - pairs: {app.kubernetes.io/name: plotreel}
    includeTemplates: true
resources:
  - namespace.yaml
  - orchestrator
  - plotgen
  - retrieval
  - summarizer
  - render
  - synth
  - studio
  - batch.yaml
  - models.yaml
  - postgres.yaml
  - qdrant.yaml
  - network.yaml
configMapGenerator:
  - name: plotreel-settings
    literals:
      - PLOTREEL_HOME=/tmp/home
      - PLOTREEL_CACHE=/models/converted
      - PLOTREEL_TRAINED=/models/trained
      - HF_HOME=/models/hub
      - HOME=/tmp
      - PLOTREEL_ORCHESTRATOR_SERVER=dns:///plotreel-orchestrator:50050
      - PLOTREEL_PLOTGEN_SERVER=dns:///plotreel-plotgen:50050
      - PLOTREEL_RETRIEVAL_SERVER=dns:///plotreel-retrieval:50050
      - PLOTREEL_SUMMARIZER_SERVER=dns:///plotreel-summarizer:50050
      - PLOTREEL_RENDER_SERVER=dns:///plotreel-render:50050
      - PLOTREEL_SYNTH_SERVER=dns:///plotreel-synth:50050
      - PLOTREEL_QDRANT_URL=http://plotreel-qdrant:6333
      - PLOTREEL_RENDER_SPREAD=16
      - PLOTREEL_RENDER_CACHE_GB=20
      - PLOTREEL_MAX_UPLOAD_GB=10
      - PLOTREEL_RETRY_SECONDS=900
