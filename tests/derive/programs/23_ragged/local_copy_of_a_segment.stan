// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> J;
  array[J] int sizes;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  alpha ~ normal(0, 2);  // prior
  int pos = 1;
  for (j in 1:J) {
    vector[sizes[j]] part = segment(y, pos, sizes[j]);
    part ~ normal(alpha[j], s);
    pos += sizes[j];
  }
}
