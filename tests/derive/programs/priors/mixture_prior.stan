data {
  int<lower=1> J;
}
parameters {
  vector[J] m;
}
model {
  for (j in 1:J) target += log_mix(0.3, normal_lpdf(m[j] | -1, 0.5), normal_lpdf(m[j] | 1, 1));
}
